;;; Two threads build and drop binary trees while a large one stays alive. A third thread sleeps,
;;; and the main one waits. It prints the number of nodes, and the seconds that building them took.
(use-modules (ice-9 threads))

(define (tree depth)
  (if (zero? depth)
      '()
      (cons (tree (- depth 1)) (tree (- depth 1)))))

(define (size node)
  (if (null? node)
      0
      (+ 1 (size (car node)) (size (cdr node)))))

(define (churn)
  (let next ((left 2000) (nodes 0))
    (if (zero? left)
        nodes
        (next (- left 1) (+ nodes (size (tree 14)))))))

(define kept (tree 18))
(call-with-new-thread (lambda () (sleep 3600)))

(let* ((start (get-internal-real-time))
       (workers (list (call-with-new-thread churn) (call-with-new-thread churn)))
       (nodes (apply + (size kept) (map join-thread workers)))
       (ticks (- (get-internal-real-time) start)))
  (format #t "~a ~a\n" nodes (exact->inexact (/ ticks internal-time-units-per-second))))
