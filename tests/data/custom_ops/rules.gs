rule example.Twice, example.Share, example.RunningPeak, example.Shift, example.Checksum since 1
  (T[S...] x) => (T[S...] y)
  require T == float

kernel example.Twice, example.Share, example.RunningPeak, example.Shift, example.Checksum () => ()
