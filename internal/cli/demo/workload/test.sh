# What callers rely on, whatever the allocator's settings.
. ./slab.sh

fail() {
	echo "FAIL: $*" >&2
	exit 1
}

live=
for size in 1 7 8 9 20 33 50 75 100 130 200 333 500 1000 1500 4096 5000 16384; do
	for _ in 1 2 3; do
		slab_alloc "$size" || fail "no block for $size bytes"
		[ $((address % 8)) -eq 0 ] || fail "the block at $address is not aligned for 64-bit values"
		[ $((address + size)) -le "$heap" ] || fail "the block at $address ends outside the heap"
		for other in $live; do
			[ $((address < ${other#*-} && ${other%-*} < address + size)) -eq 0 ] ||
				fail "the block at $address overlaps $other"
		done
		live="$live $address-$((address + size))"
	done
	freed_address=$address
	slab_free "$address" "$size"
	slab_alloc "$size"
	[ "$address" -eq "$freed_address" ] || fail "a freed block of $size bytes was not reused"
done
echo ok
