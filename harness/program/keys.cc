// What a thread keeps under a key is a root, as its thread-local variables are.
#include <pthread.h>
#include <threads.h>

#include "harness/program/waiting.h"

static_assert(thrd_success == 0);

#define STW_SETS_KEY(name)                                            \
  STW_PROGRAM_CALL(int, name, pthread_key_t key, const void* value) { \
    const int error = real_##name.get()(key, value);                  \
    const stw::rt::Machine* m = stw::rt::current_machine();           \
    if (error == 0 && m != nullptr && m->key_values != nullptr) {     \
      m->key_values->set(key, value);                                 \
    }                                                                 \
    return error;                                                     \
  }

STW_SETS_KEY(pthread_setspecific)
STW_SETS_KEY(tss_set)
