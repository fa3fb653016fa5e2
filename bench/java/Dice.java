/** The generator of workloads/random.h. */
final class Dice {
  private long state = 1;

  int below(long limit) {
    state = (state * 0x5DEECE66DL + 11) & ((1L << 48) - 1);
    return (int) ((state >> 16) * limit >> 32);
  }
}
