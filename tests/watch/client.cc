// A client of Boehm that knows nothing of stwlab. Its first argument picks a scene, and where a
// scene plants a holdout it prints the true answer: the collection, the thread and the line.
#define GC_THREADS
#include <gc/gc.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

using Task = void (*)();

// A thread that Boehm knows of, and that sleeps between its tasks.
class Worker {
 public:
  explicit Worker(const char* name) {
    sem_init(&wanted_, 0, 0);
    sem_init(&done_, 0, 0);
    pthread_t thread;
    pthread_create(&thread, nullptr, serve, this);
    pthread_setname_np(thread, name);
    finish();
  }

  void start(Task task) {
    task_ = task;
    sem_post(&wanted_);
  }
  void finish() { await(done_); }

  static void await(sem_t& semaphore) {
    while (sem_wait(&semaphore) != 0) {
    }
  }

 private:
  static void* serve(void* erased) {
    for (auto& self = *static_cast<Worker*>(erased);; self.task_()) {
      sem_post(&self.done_);
      await(self.wanted_);
    }
  }

  sem_t wanted_;
  sem_t done_;
  Task task_ = nullptr;
};

sem_t planted;

void print_answer(int line) {
  std::printf("%lu %d %d\n", GC_get_gc_no() + 1, gettid(), line);
  std::fflush(stdout);
}

void collect_against(Worker& worker, Task task) {
  worker.start(task);
  Worker::await(planted);
  GC_gcollect();
  worker.finish();
}

class AllSignalsBlocked {
 public:
  AllSignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    // Boehm's stand-in for pthread_sigmask would leave its own signal out.
    sigprocmask(SIG_BLOCK, &all, &before_);
  }
  ~AllSignalsBlocked() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_;
};

// By default a holdout waits to be seen, however slow the machine is. Given a length, it does not.
long holds_awaited = 2;
long hold_ns = 3'000'000;

// Does `work` until the watcher has held the thread that often, and for that much CPU time
// afterwards. A thread that never sleeps gives up its CPU of its own accord only when it is held.
// As a macro, all of this is on the line of its use.
#define HOLD_OUT(work)                                                                      \
  const AllSignalsBlocked blocked;                                                          \
  print_answer(__LINE__);                                                                   \
  rusage before{};                                                                          \
  getrusage(RUSAGE_THREAD, &before);                                                        \
  sem_post(&planted);                                                                       \
  for (long seen_ns = 0, now_ns = 0; now_ns - seen_ns < hold_ns;) {                         \
    for (int round = 0; round < 2000; ++round) {                                            \
      work;                                                                                 \
    }                                                                                       \
    timespec cpu{};                                                                         \
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);                                           \
    now_ns = cpu.tv_sec * 1'000'000'000 + cpu.tv_nsec;                                      \
    rusage usage{};                                                                         \
    getrusage(RUSAGE_THREAD, &usage);                                                       \
    if (seen_ns == 0 || usage.ru_nvcsw < before.ru_nvcsw + holds_awaited) seen_ns = now_ns; \
  }

// Is in the kernel for nearly all of the time until `in_kernel` is cleared.
#define STAY_IN_KERNEL                                               \
  constexpr std::size_t kBytes = std::size_t{32} << 20;              \
  constexpr int kFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE; \
  print_answer(__LINE__);                                            \
  for (in_kernel = true; in_kernel;)                                 \
    munmap(mmap(nullptr, kBytes, PROT_WRITE, kFlags, -1, 0), kBytes);

std::atomic<bool> in_kernel;
volatile unsigned sink;

// clang-format off
void spin() { HOLD_OUT(for (int i = 0; i < 100; ++i) sink = sink + 1) }
void spin_elsewhere() { HOLD_OUT(for (int i = 0; i < 100; ++i) sink = sink * 3) }
void spin_in_vdso() { HOLD_OUT(timespec time; for (int i = 0; i < 9; ++i) clock_gettime(CLOCK_MONOTONIC, &time)) }
void spin_in_libc() { HOLD_OUT(char text[32]; sink = std::snprintf(text, sizeof text, "%g", sink + 0.5)) }
void sleep_on_input() { const AllSignalsBlocked blocked; print_answer(__LINE__); sem_post(&planted); sink = std::getchar(); }
void stay_in_kernel() { STAY_IN_KERNEL }
// clang-format on

void plant(int count) {
  constexpr Task kTasks[] = {spin, spin_elsewhere, spin_in_vdso, spin_in_libc};
  static Worker workers[] = {Worker("first"), Worker("second"), Worker("third")};
  for (int i = 0; i < count; ++i) collect_against(workers[i % 3], kTasks[i % 4]);
}

void collect_against_the_kernel(int count) {
  static Worker worker("mapper");
  for (int i = 0; i < count; ++i) {
    worker.start(stay_in_kernel);
    // If the worker woke this thread, that might take its CPU just before its call.
    while (!in_kernel) usleep(1000);
    GC_gcollect();
    in_kernel = false;
    worker.finish();
  }
}

int events[GC_EVENT_THREAD_UNSUSPENDED + 1];
void count_event(GC_EventType type) { ++events[type]; }
void count_thread_event(GC_EventType type, void*) { ++events[type]; }

void print_signal_state() {
  sigset_t mask;
  sigprocmask(SIG_BLOCK, nullptr, &mask);
  for (int signal = 1; signal < 32; ++signal) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    Dl_info place{};
    dladdr(reinterpret_cast<void*>(action.sa_handler), &place);
    std::printf("signal %d: blocked %d, ignored %d, flags %x, in %s\n", signal,
                sigismember(&mask, signal), action.sa_handler == SIG_IGN, action.sa_flags,
                place.dli_fname == nullptr ? "-" : place.dli_fname);
  }
}

// All that a program could notice of being watched, but for its environment.
void print_what_it_sees() {
  static Worker worker("idle");
  const auto report = [] {
    GC_gcollect();
    std::printf("callbacks %d %d, events", GC_get_on_collection_event() == count_event,
                GC_get_on_thread_event() == count_thread_event);
    for (const int count : events) std::printf(" %d", count);
    std::printf("\n");
  };
  report();
  GC_set_on_thread_event(count_thread_event);
  report();
  GC_set_on_collection_event(nullptr);
  report();
  print_signal_state();
  worker.start(print_signal_state);
  worker.finish();
  std::printf("next descriptor %d, input %c\n", dup(0), std::getchar());
}

void collect_unseen(int count) {
  void* libgc = dlopen("libgc.so.1", RTLD_LAZY);
  reinterpret_cast<decltype(&GC_set_on_collection_event)>(
      dlsym(libgc, "GC_set_on_collection_event"))(count_event);
  for (int i = 0; i < count; ++i) GC_gcollect();
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view scene = argv[1];
  const int number = argc > 2 ? static_cast<int>(std::strtol(argv[2], nullptr, 10)) : 0;
  if (scene == "nothing") return 0;
  if (scene == "introspect") GC_set_on_collection_event(count_event);
  sem_init(&planted, 0, 0);
  GC_INIT();
  if (scene == "plant") {
    if (argc > 3) {
      holds_awaited = 0;
      hold_ns = 1000 * std::strtol(argv[3], nullptr, 10);
    }
    plant(number);
  } else if (scene == "introspect") {
    print_what_it_sees();
    return number;
  } else if (scene == "hang") {
    static Worker worker("sleeper");
    GC_gcollect();
    collect_against(worker, sleep_on_input);
  } else if (scene == "kernel") {
    collect_against_the_kernel(number);
  } else if (scene == "unseen") {
    collect_unseen(number);
  } else {
    static Worker first("first");
    static Worker second("second");
    for (int i = 0; i < number; ++i) GC_gcollect();
    std::printf("%lu\n", GC_get_gc_no());
    std::fflush(stdout);
    if (scene == "crash") std::raise(SIGSEGV);
    if (scene == "wait") sink = std::getchar();
    if (scene == "fork" && fork() == 0) GC_gcollect();
    wait(nullptr);
  }
}
