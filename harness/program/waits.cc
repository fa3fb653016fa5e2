// The calls of libc in which a thread waits: for the kernel, or for another thread.
#include <pthread.h>
#include <threads.h>

#include <cerrno>

#include "harness/program/waiting.h"
#include "runtime/wait/long_calls.h"

STW_INTERRUPTIBLE_CALLS(STW_WAITS)
STW_LONG_CALLS(STW_WAITS)

// clang-format off
#define STW_OTHER_WAITS(X)                                                                       \
  X(cnd_wait) X(cnd_timedwait) X(thrd_join) X(pthread_timedjoin_np) X(pthread_clockjoin_np)      \
  X(sched_yield) X(thrd_yield) X(wait) X(waitid) X(wait3) X(wait4) X(system) X(flock) X(lockf)   \
  X(lockf64) X(open) X(open64) X(__open_2) X(__open64_2) X(openat) X(openat64) X(creat) X(close) \
  X(preadv) X(preadv64) X(pwritev) X(pwritev64) X(__pread_chk) X(__pread64_chk) X(sync)          \
  X(syncfs) X(copy_file_range) X(eventfd_read) X(eventfd_write) X(mq_receive) X(mq_send)         \
  X(mq_timedreceive) X(mq_timedsend) X(getaddrinfo) X(tcdrain)
// clang-format on
STW_OTHER_WAITS(STW_WAITS)

// Most locks are free, and taking one then is no wait at all.
#define STW_LOCK(name, try_name, Lock, busy)                                                 \
  STW_PROGRAM_CALL(int, name, void* lock, long a, long b) {                                  \
    if (const int error = try_name(static_cast<Lock*>(lock)); error != (busy)) return error; \
    return stw::harness::wait_in([&] { return real_##name.get()(lock, a, b); });             \
  }

STW_LOCK(pthread_mutex_lock, pthread_mutex_trylock, pthread_mutex_t, EBUSY)
STW_LOCK(pthread_mutex_timedlock, pthread_mutex_trylock, pthread_mutex_t, EBUSY)
STW_LOCK(pthread_mutex_clocklock, pthread_mutex_trylock, pthread_mutex_t, EBUSY)
STW_LOCK(pthread_rwlock_rdlock, pthread_rwlock_tryrdlock, pthread_rwlock_t, EBUSY)
STW_LOCK(pthread_rwlock_timedrdlock, pthread_rwlock_tryrdlock, pthread_rwlock_t, EBUSY)
STW_LOCK(pthread_rwlock_clockrdlock, pthread_rwlock_tryrdlock, pthread_rwlock_t, EBUSY)
STW_LOCK(pthread_rwlock_wrlock, pthread_rwlock_trywrlock, pthread_rwlock_t, EBUSY)
STW_LOCK(pthread_rwlock_timedwrlock, pthread_rwlock_trywrlock, pthread_rwlock_t, EBUSY)
STW_LOCK(pthread_rwlock_clockwrlock, pthread_rwlock_trywrlock, pthread_rwlock_t, EBUSY)
STW_LOCK(mtx_lock, mtx_trylock, mtx_t, thrd_busy)
STW_LOCK(mtx_timedlock, mtx_trylock, mtx_t, thrd_busy)
