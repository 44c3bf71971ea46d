# Matrix products, Einsum and the determinant.

rule MatMul since 1 (T[A...] a, T[B...] b) => (T[Y...] y)
  let Y = matrix_product(A, B)
  element y[I...] = sum(k < A[-1]: at(a, in_left(I, A, B, k)) * at(b, in_right(I, A, B, k)))

# The indices of the operands, before broadcasting, for term k of the product's element I.
def in_left(I, A, B, k) = len(A) == 1 ? [k] : (len(B) == 1 ? I : I[:-1]) + [k]
def in_right(I, A, B, k) = len(B) == 1 ? [k] : (len(A) == 1 ? I[:-1] : I[:-2]) + [k, I[-1]]

# As numpy.matmul: a vector on either side leaves no dimension in the result.
def matrix_product(A, B) = broadcast(A[:-2], B[:-2]) + A[-2:-1] + (len(B) == 1 ? [] : [B[-1]])
  require len(A) >= 1 && len(B) >= 1 else "an operand is a scalar"
  require A[-1] == B[len(B) == 1 ? 0 : -2] else "the inner dimensions differ"

rule Gemm since 7 <float alpha = 1.0, float beta = 1.0, int transA = 0, int transB = 0> (T[] a, T[] b, T[] c?)
    => (T[Y...] y)
  let Y = gemm_shape(shape(a), shape(b), c, transA, transB)
  element y[I...] = gemm_item(a, b, c, I, alpha, beta, transA, transB)

rule Gemm since 29 <float alpha = 1.0, float beta = 1.0, int transA = 0, int transB = 0>
    (T[A...] a, T[B...] b, T[] c?) => (T[Y...] y)
  require rank(a) >= 1 && rank(b) == 2 else "A needs a dimension, and B must be a matrix"
  let X = rank(a) == 1 ? A : [A[:-2]..., transA == 0 ? A[-2] : A[-1], transA == 0 ? A[-1] : A[-2]]
  require X[-1] == (transB == 0 ? B[0] : B[1]) else "the inner dimensions differ"
  let Y = [X[:-1]..., transB == 0 ? B[1] : B[0]]
  require !given(c) || broadcasts_to(shape(c), Y) else "the bias does not broadcast to the result"
  element y[I...] = gemm_item(a, b, c, I, alpha, beta, transA, transB)

def swapped_if(flag, I) = flag != 0 && len(I) >= 2 ? I[:-2] + [I[-1], I[-2]] : I
def gemm_item(a, b, c, I, alpha, beta, transA, transB) =
    !given(c) ? dots : beta != 0.0 ? dots + weighted(beta, at(c, I)) : opset >= 29 ? dots
    : either(dots, dots + 0 * at(c, I))
  let dots = weighted(alpha, sum(k < shape(b)[transB == 0 ? 0 : 1]:
    a[swapped_if(transA, I[:-1] + [k])] * b[swapped_if(transB, [k, I[-1]])]))

def gemm_shape(A, B, c, transA, transB) = Y
  require len(A) == 2 && len(B) == 2 else "both operands must be matrices"
  require (transA == 0 ? A[1] : A[0]) == (transB == 0 ? B[0] : B[1]) else "the inner dimensions differ"
  let Y = [transA == 0 ? A[0] : A[1], transB == 0 ? B[1] : B[0]]
  require !given(c) || broadcasts_to(shape(c), Y) else "the bias does not broadcast to the result"

rule GroupedMatMul since 29 <int transB = 0> (T[M, K] x, T[G, P, Q] w, I[M, R] groups, T[] bias?) => (T[M, R, N] y)
  require K == (transB == 0 ? P : Q) else "the inner dimensions differ"
  let N = transB == 0 ? Q : P
  require shape_if_given(bias, [G, N]) else "the bias needs one row for each group"
  require size(groups) == 0 || G >= 1 && (!known(groups) || all([0 <= g && g < G for g in values(groups)]))
    else "a group index is out of range"
  element y[m, r, n] = plus_item(sum(k < K: x[m, k] * w[swapped_if(transB, [g, k, n])]), bias, [g, n])
  where g = groups[m, r]

rule Det since 11 (T[B..., M, M] x) => (T[B...] y)

rule Einsum since 12 <string equation> (T[] xs...) => (T[Y...] y)
  let Y = einsum_shape(equation, xs)
  element y[I...] = sum(K < [size_of_label(c, terms, xs) for c in inner], E < (result[2] ? [] : batch):
    product([at(x, einsum_indices(term, x, kept + inner, named + K, result[2] ? spanned : E))
      for term, x in zip(terms, xs)]))
  where sides = split(equation, "->")
  where terms = [einsum_term(text) for text in split(sides[0], ",")]
  where labels = flatten([term[0] + term[1] for term in terms])
  where once = sorted([c for c in labels if count_true([other == c for other in labels]) == 1])
  where result = len(sides) == 2 ? einsum_term(sides[1]) : [[], once, true]
  where kept = result[0] + result[1]
  where inner = [labels[i] for i in range(len(labels)) if index(labels, labels[i]) == i && !(labels[i] in kept)]
  where batch = broadcast_all([einsum_operand(term, shape(x))[1] for term, x in zip(terms, xs)])
  where named = I[:len(result[0])] + I[len(I) - len(result[1]):]
  where spanned = I[len(result[0]):len(I) - len(result[1])]

def size_of_label(label, terms, xs) = broadcast_all(flatten([
    [[d] for c, d in zip(term[0] + term[1], einsum_operand(term, shape(x))[0]) if c == label]
    for term, x in zip(terms, xs)]))[0]
# I has an index for each of the labels, and E for each dimension of the ellipsis.
def einsum_indices(term, x, labels, I, E) = [I[index(labels, c)] for c in term[0]]
    + E[len(E) - (rank(x) - len(term[0] + term[1])):] + [I[index(labels, c)] for c in term[1]]

# Labels are character codes. A label of size 1 broadcasts, as in numpy.
def einsum_shape(equation, xs) = Y
  let sides = split(equation, "->")
  require len(sides) <= 2 else "the equation has more than one arrow"
  let terms = [einsum_term(text) for text in split(sides[0], ",")]
  require len(terms) == len(xs) else "the equation needs one term for each input"
  let operands = [einsum_operand(term, shape(x)) for term, x in zip(terms, xs)]
  let labels = flatten([term[0] + term[1] for term in terms])
  let dims = flatten([operand[0] for operand in operands])
  let sizes = [broadcast_all([[d] for other, d in zip(labels, dims) if other == label])[0] for label in labels]
  let batch = broadcast_all([operand[1] for operand in operands])
  let once = sorted([label for label in labels if count_true([other == label for other in labels]) == 1])
  let result = len(sides) == 2 ? einsum_term(sides[1]) : [[], once, true]
  require distinct(result[0] + result[1]) else "a label is repeated in the output"
  require all([label in labels for label in result[0] + result[1]]) else "an output label is in no input"
  let Y = [sizes[index(labels, label)] for label in result[0]] + (result[2] ? batch : [])
    + [sizes[index(labels, label)] for label in result[1]]

# The labels before the ellipsis, those after it, and whether there is one.
def einsum_term(text) = [einsum_labels(parts[0]), len(parts) == 2 ? einsum_labels(parts[1]) : [], len(parts) == 2]
  let parts = split(text, "...")
  require len(parts) <= 2 else "a term has more than one ellipsis"
def einsum_labels(text) = labels
  let labels = [c for c in chars(text) if c != 32]
  require all([65 <= c && c <= 90 || 97 <= c && c <= 122 for c in labels]) else "a label is not a letter"
# The dimensions that have labels, and those that the ellipsis stands for.
def einsum_operand(term, S) = [D, S[len(term[0]):end]]
  let labels = term[0] + term[1]
  require term[2] ? len(S) >= len(labels) : len(S) == len(labels) else "a term does not match the rank of its input"
  let end = len(S) - len(term[1])
  let D = S[:len(term[0])] + S[end:]
  require all([d == D[index(labels, label)] for label, d in zip(labels, D)]) else "a diagonal is not square"
