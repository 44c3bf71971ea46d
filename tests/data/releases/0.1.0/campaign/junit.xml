<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="graftsmith" tests="4" failures="2" errors="0">
  <testsuite name="mock 1" tests="4" failures="2" errors="0" skipped="0">
    <testcase classname="mock.FoldSoftsign" name="FoldSoftsign: error: cannot fold">
      <failure type="error" message="cannot fold">Seen in 12 tests. The smallest example, of 1 node, is in findings/1.</failure>
    </testcase>
    <testcase classname="mock.FoldAbs" name="FoldAbs: wrong values">
      <failure type="mismatch" message="output &#39;y&#39; has 1 of 1 elements wrong; element 0 is 2, not 1">Seen in 11 tests. The smallest example, of 1 node, is in findings/2.</failure>
    </testcase>
    <testcase classname="mock.FoldTanh" name="no finding"/>
    <testcase classname="mock.FoldNeg" name="no finding"/>
  </testsuite>
</testsuites>
