// Each thread has two lists that only its thread-local storage points to.
#include <gc.h>
#include <pthread.h>

struct Node {
  struct Node* next;
  long value;
};

static __thread struct Node* volatile variable;
static pthread_key_t key;

__attribute__((noipa)) static struct Node* make_list(long value) {
  struct Node* list = 0;
  for (int i = 0; i < 100; ++i) {
    struct Node* node = GC_MALLOC(sizeof *node);
    node->next = list;
    node->value = value;
    list = node;
  }
  return list;
}

static int is_whole(const struct Node* list, long value) {
  int length = 0;
  for (; list != 0 && list->value == value; list = list->next) ++length;
  return length == 100;
}

__attribute__((noipa)) static void keep_lists(void) {
  variable = make_list(1);
  pthread_setspecific(key, make_list(2));
}

__attribute__((noipa)) static void wipe_stack(void) {
  volatile char stale[16384];
  for (unsigned i = 0; i < sizeof stale; ++i) stale[i] = 0;
}

// Returns null if the lists survive.
static void* churn(void* failure) {
  keep_lists();
  for (int round = 0; round < 100; ++round) {
    wipe_stack();
    if (round % 10 == 1) GC_gcollect();
    make_list(3);
  }
  return is_whole(variable, 1) && is_whole(pthread_getspecific(key), 2) ? 0 : failure;
}

int main(void) {
  pthread_t thread;
  void* failure;
  pthread_key_create(&key, 0);
  pthread_create(&thread, 0, churn, &key);
  pthread_join(thread, &failure);
  return failure != 0 || churn(&key) != 0;
}
