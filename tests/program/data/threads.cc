#include <thread>

int main() {
  std::thread([] {
    for (volatile long i = 0; i < 100'000'000;) i = i + 1;  // the holdout
  }).join();
}
