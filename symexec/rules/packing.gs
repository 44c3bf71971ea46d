# Codes packed into bytes or words, and the block formats of GGUF.

rule Pack since 29 <int axis = -1, int bits?, int radix?, int group_size?, int output_type = 2> (uint8[S...] x)
    => (output_type[Y...] y)
  require output_type in [uint8, uint32] else "output_type must be uint8 or uint32"
  let a = axis_of(axis, rank(x))
  let Y = with_dim(S, a, packed_words(S[a], bits, radix, group_size, output_type == uint8 ? 8 : 32))

rule Unpack since 29 <int axis = -1, int bits?, int radix?, int group_size?> (T[S...] x, int64[C...] count)
    => (uint8[Y...] y)
  require rank(count) == 0 else "count must be a scalar"
  let n = scalar_of(count)
  require n >= 0 else "count is negative"
  let a = axis_of(axis, rank(x))
  require S[a] == packed_words(n, bits, radix, group_size, T == uint8 ? 8 : 32)
    else "the axis does not have the words that count needs"
  let Y = with_dim(S, a, n)

def packed_words(n, width, radix, group_size, word) =
    ceil_div(given(width) ? n * width : ceil_div(n, group_size) * group_bits(radix, group_size), word)
  require given(width) != given(radix) && given(radix) == given(group_size) else "give bits, or radix and group_size"
  require !given(width) || 1 <= width && width <= 8 else "bits must be from 1 to 8"

# The bits that hold a group: ceil(log2(radix ^ digits)).
def group_bits(radix, digits) = concrete([radix, digits]) ? checked_bits(radix, digits) : unknown
  require 2 <= radix && radix <= 256 else "radix must be from 2 to 256"
  require 1 <= digits && digits <= 62 else "group_size must be from 1 to 62"
def checked_bits(radix, digits) = bit_length(product(repeat(radix, digits)) - 1)
  require pow(real(radix), real(digits)) < pow(2.0, 63.0) else "a group does not fit in int64"
def bit_length(v) = v == 0 ? 0 : 1 + bit_length(v / 2)

rule DequantizePacked since 29 <string format, ints shape, int output_dtype = 1> (uint8[N] x)
    => (output_dtype[shape...] y)
  require format in gguf_formats else "format is not known"
  require len(shape) >= 1 && none_negative(shape) else "shape needs a dimension, and none may be negative"
  let block = gguf_elements[index(gguf_formats, format)]
  require shape[-1] % block == 0 else "the last dimension is not a whole number of blocks"
  require N == product(shape[:-1]) * (shape[-1] / block) * gguf_bytes[index(gguf_formats, format)]
    else "the input does not have the bytes that shape needs"

# Each format, with the elements and the bytes of one block.
def gguf_formats = [
  "gguf:q4_0", "gguf:q4_1", "gguf:q5_0", "gguf:q5_1", "gguf:q8_0", "gguf:q8_1", "gguf:q2_k", "gguf:q3_k", "gguf:q4_k",
  "gguf:q5_k", "gguf:q6_k", "gguf:q8_k", "gguf:iq2_xxs", "gguf:iq2_xs", "gguf:iq3_xxs", "gguf:iq1_s", "gguf:iq4_nl",
  "gguf:iq3_s", "gguf:iq2_s", "gguf:iq4_xs", "gguf:iq1_m", "gguf:tq1_0", "gguf:tq2_0", "gguf:mxfp4", "gguf:nvfp4",
  "gguf:q1_0", "gguf:q2_0"]
def gguf_elements = [
  32, 32, 32, 32, 32, 32, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 32, 256, 256, 256, 256, 256, 256, 32, 64,
  128, 64]
def gguf_bytes = [
  18, 20, 22, 24, 34, 36, 84, 110, 144, 176, 210, 292, 66, 74, 98, 50, 18, 110, 82, 136, 56, 54, 66, 17, 36, 18, 18]
def examples_DequantizePacked_format = ["gguf:q4_0", "gguf:q2_k", "gguf:nvfp4", "q4_0"]
