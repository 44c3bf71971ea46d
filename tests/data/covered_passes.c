// A compiler in miniature, for measuring coverage: eight branches, of which a model's size decides the first four.
int fold(int size) {
  if (size > 4)
    return 1;
  if (size == 1)
    return 2;
  return 0;
}

int never_called(int size) {
  for (int i = 0; i < size; i++)
    if (i == 7)
      return i;
  return 0;
}
