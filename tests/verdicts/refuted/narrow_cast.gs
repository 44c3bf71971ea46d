# says: changes the value of 'y'
pattern there_and_back (float[N] x) => (y)
{
  half = Cast <to = 10> (x)
  y = Cast <to = 1> (half)
} becomes {
  y = Identity(x)
}
