package main

const lapNodes = 1023

func nodesAt(depth uint) int64 { return 2<<depth - 1 }

func topDown(n *node, w *worker) *node {
	if n.size == 1 {
		return n
	}
	if n.size == lapNodes {
		w.lap()
	}
	n.left = &node{size: n.size / 2}
	n.right = &node{size: n.size / 2}
	topDown(n.left, w)
	topDown(n.right, w)
	return n
}

func bottomUp(size int64, w *worker) *node {
	if size == 1 {
		return &node{size: 1}
	}
	if size == lapNodes {
		w.lap()
	}
	left, right := bottomUp(size/2, w), bottomUp(size/2, w)
	return &node{left: left, right: right, size: size}
}

// gcbench is the twin of workloads/gcbench.cc.
func gcbench() program {
	const deepest, arrayLength = 16, 500000
	stretched := bottomUp(nodesAt(deepest+2), new(worker)).size
	longLived := topDown(&node{size: nodesAt(deepest)}, new(worker))
	array := make([]float64, arrayLength)
	for i := 0; i < arrayLength/2; i++ {
		array[i] = 1 / float64(i+1)
	}
	step := func(w *worker, _ int) {
		for depth := uint(4); depth <= deepest; depth += 2 {
			size := nodesAt(depth)
			count, lapMask := 2*nodesAt(deepest+2)/size, int64(lapNodes)>>(depth+1)
			for i := int64(0); i < count; i++ {
				w.sum += topDown(&node{size: size}, w).size
				if i&lapMask == 0 {
					w.lap()
				}
			}
			for i := int64(0); i < count; i++ {
				w.sum += bottomUp(size, w).size
				if i&lapMask == 0 {
					w.lap()
				}
			}
		}
	}
	return program{1, step, func() int64 {
		require(isIntact(longLived, nodesAt(deepest)), "the long-lived tree lost a node")
		require(array[999] == 1.0/1000, "the long-lived array was overwritten")
		return stretched
	}}
}
