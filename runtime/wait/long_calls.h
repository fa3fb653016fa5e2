// The calls of libc that can sleep for long, as lists for a macro to be applied to.
#pragma once

// These can fail with EINTR in spite of SA_RESTART, as signal(7) says.
// Reading and writing count because a socket may have a time-out, and because
// a signal would end a long write early. A build with _FORTIFY_SOURCE calls the _chk forms.
// clang-format off
#define STW_INTERRUPTIBLE_CALLS(X)                                                               \
  X(nanosleep) X(clock_nanosleep) X(usleep) X(sleep) X(thrd_sleep) X(pause) X(sigsuspend)        \
  X(sigtimedwait) X(sigwaitinfo) X(poll) X(__poll_chk) X(ppoll) X(__ppoll_chk) X(select)         \
  X(pselect) X(epoll_wait) X(epoll_pwait) X(epoll_pwait2) X(sem_timedwait) X(sem_clockwait)      \
  X(msgrcv) X(msgsnd) X(semop) X(semtimedop) X(aio_suspend) X(accept) X(accept4) X(connect)      \
  X(read) X(__read_chk) X(readv) X(write) X(writev) X(recv) X(__recv_chk) X(recvfrom)            \
  X(__recvfrom_chk) X(recvmsg) X(recvmmsg) X(send) X(sendto) X(sendmsg) X(sendmmsg) X(sendfile)  \
  X(sendfile64) X(splice) X(getrandom) X(syscall)

// A signal does these no harm. But to hold a guest would mean waking it from the first ones, and
// waiting for the disk in the rest.
#define STW_LONG_CALLS(X)                                                                        \
  X(pthread_cond_wait) X(pthread_cond_timedwait) X(pthread_cond_clockwait) X(pthread_join)       \
  X(pthread_barrier_wait) X(sem_wait) X(sigwait) X(waitpid) X(pread) X(pread64) X(pwrite)        \
  X(pwrite64) X(fsync) X(fdatasync) X(msync)
// clang-format on
