package main

// programs maps a name to the function that sets the program up. The workloads
// of the same names explain them.
var programs = map[string]func() program{
	"trees": trees, "window": window, "gcbench": gcbench, "splay": splay,
	"survivors": survivors, "alloc": alloc,
}

func require(holds bool, otherwise string) {
	if !holds {
		fatal(otherwise)
	}
}

// random is the generator of workloads/random.h.
type random uint64

func (r *random) below(limit int64) int64 {
	*r = (*r*0x5DEECE66D + 11) & (1<<48 - 1)
	return int64(*r>>16) * limit >> 32
}

// node is 32 bytes.
type node struct {
	left, right *node
	size, _     int64
}

// newNode is not inlined, so its result always goes on the heap.
//
//go:noinline
func newNode() *node { return new(node) }

func buildTree(size int64) *node {
	n := &node{size: size}
	if size > 1 {
		n.left = buildTree(size / 2)
	}
	if size > 2 {
		n.right = buildTree((size - 1) / 2)
	}
	return n
}

func isIntact(n *node, size int64) bool {
	if n == nil {
		return size == 0
	}
	return size > 0 && n.size == size && isIntact(n.left, size/2) && isIntact(n.right, (size-1)/2)
}

func alloc() program {
	return program{1, func(*worker, int) { allocations(1024) }, func() int64 { return 0 }}
}

func trees() program {
	const liveNodes, smallNodes = 64<<20/32 - 1, 1023
	live := buildTree(liveNodes)
	step := func(w *worker, i int) {
		tree := buildTree(smallNodes)
		require(i%64 != 0 || isIntact(tree, smallNodes), "a short-lived tree lost a node")
		w.sum += tree.size
	}
	return program{2, step, func() int64 {
		require(isIntact(live, liveNodes), "the long-lived tree lost a node")
		return liveNodes
	}}
}

func window() program {
	const slots = 200000
	ring := make([]*[1024]byte, slots)
	step := func(_ *worker, i int) {
		message := new([1024]byte)
		// Go would compile a plain loop to a store for each byte. The others use memset.
		message[0] = byte(i)
		for filled := 1; filled < len(message); filled *= 2 {
			copy(message[filled:], message[:filled])
		}
		ring[i%slots] = message
	}
	return program{1, step, func() (sum int64) {
		for _, message := range ring {
			if message != nil {
				sum += int64(message[0])
			}
		}
		return sum
	}}
}

func survivors() program {
	const slots, batch = 16 << 20 / 32, 1024
	table := make([]*node, slots)
	for slot := range table {
		table[slot] = &node{size: int64(slot) * batch}
	}
	dice := random(1)
	step := func(*worker, int) {
		for i := int64(0); i < batch; i++ {
			n := new(node)
			if dice.below(8) == 0 {
				slot := dice.below(slots)
				n.size = slot*batch + i
				table[slot] = n
			}
		}
	}
	return program{1, step, func() (sum int64) {
		for slot, n := range table {
			require(n.size/batch == int64(slot), "a survivor was overwritten")
			sum += n.size % batch
		}
		return sum
	}}
}
