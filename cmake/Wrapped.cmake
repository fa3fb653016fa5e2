# The functions for which checked code gets a __wrap_ function of libstwlab.so.
set(wrapped
  __cxa_guard_acquire __cxa_guard_release __cxa_guard_abort pthread_once
  dl_iterate_phdr fopencookie vfork
  sigaction signal __sysv_signal pthread_sigmask sigprocmask)

# The library exports these under their own names too, which is not enough where a program loads it
# after libc. ThreadSanitizer must see each call first, and then passes it on to us.
if(NOT STWLAB_SANITIZE MATCHES "thread")
  list(APPEND wrapped
    pthread_mutex_lock pthread_mutex_trylock pthread_mutex_timedlock pthread_mutex_clocklock
    pthread_mutex_unlock flockfile ftrylockfile funlockfile
    pthread_rwlock_rdlock pthread_rwlock_tryrdlock pthread_rwlock_timedrdlock
    pthread_rwlock_clockrdlock pthread_rwlock_wrlock pthread_rwlock_trywrlock
    pthread_rwlock_timedwrlock pthread_rwlock_clockwrlock pthread_rwlock_unlock
    pthread_spin_lock pthread_spin_trylock pthread_spin_unlock
    mtx_lock mtx_trylock mtx_timedlock mtx_unlock)
endif()
