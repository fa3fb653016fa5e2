package main

const payloadNodes, keyLimit = 127, 1 << 30

type entry struct {
	key        int64
	payload    *node
	less, more *entry
}

func newEntry(key int64) *entry { return &entry{key: key, payload: buildTree(payloadNodes)} }

// splayFor is the twin of splay in workloads/splay_tree.h.
func splayFor(key int64, root, scratch *entry) *entry {
	greatestLess, leastMore := scratch, scratch
	for key != root.key {
		if key < root.key {
			if child := root.less; child != nil && key < child.key {
				root.less, child.more = child.more, root
				root = child
			}
			if root.less == nil {
				break
			}
			leastMore.less = root
			leastMore, root = root, root.less
		} else {
			if child := root.more; child != nil && key > child.key {
				root.more, child.less = child.less, root
				root = child
			}
			if root.more == nil {
				break
			}
			greatestLess.more = root
			greatestLess, root = root, root.more
		}
	}
	greatestLess.more = root.less
	leastMore.less = root.more
	root.less, root.more = scratch.more, scratch.less
	return root
}

func sumOfKeys(e *entry) int64 {
	if e == nil {
		return 0
	}
	require(isIntact(e.payload, payloadNodes), "a payload lost a node")
	return e.key + sumOfKeys(e.less) + sumOfKeys(e.more)
}

// splay is the twin of workloads/splay.cc.
func splay() program {
	dice, scratch := random(1), new(entry)
	root := newEntry(dice.below(keyLimit))
	insertNewKey := func() {
		key := dice.below(keyLimit)
		for root = splayFor(key, root, scratch); root.key == key; root = splayFor(key, root, scratch) {
			key = dice.below(keyLimit)
		}
		e := newEntry(key)
		if key < root.key {
			e.less, e.more, root.less = root.less, root, nil
		} else {
			e.more, e.less, root.more = root.more, root, nil
		}
		root = e
	}
	for i := 1; i < 8000; i++ {
		insertNewKey()
	}
	step := func(*worker, int) {
		insertNewKey()
		if root.less == nil {
			root = root.more
		} else {
			root.less = splayFor(root.key, root.less, scratch).less
		}
	}
	return program{1, step, func() int64 { return sumOfKeys(root) }}
}
