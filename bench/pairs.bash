# shellcheck shell=bash
# For benchmarks that time a program in pairs of runs, alone and watched by stwlab.
export LC_ALL=C

# summarise TITLE EXPRESSION reads a pair of times from each line.
# The median of an expression of `alone` and `watched`, and the ranks that hold it with about 95%
# confidence.
summarise() {
  awk "{ alone = \$1; watched = \$2; print $2 }" | sort -g | awk -v title="$1" '
    { value[NR] = $1 }
    END {
      low = int((NR + 1) / 2 - 0.98 * sqrt(NR))
      if (low < 1) low = 1
      median = (value[int((NR + 1) / 2)] + value[int(NR / 2) + 1]) / 2
      printf "%s: %+.2f [%+.2f, %+.2f]\n", title, median, value[low], value[NR + 1 - low]
    }'
}
