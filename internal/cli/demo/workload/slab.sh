# A slab allocator over an address space that starts at 0 and ends at $heap.
#
#   slab_alloc SIZE         sets $address
#   slab_free ADDRESS SIZE

page_size=131072   # hone:tune 4096..262144 pow2
growth_percent=100 # hone:tune 3..150 log (from one size class to the next)
smallest_block=16  # hone:tune 8..512 log
alignment=16       # hone:tune 4..64 pow2

largest_block=16384
page_header=64
heap=0

# Class N has blocks of block_N bytes, a list of freed ones in freed_N,
# and unused room from next_N to end_N.
classes=0 block=0 wanted=$smallest_block
while [ "$block" -lt "$largest_block" ]; do
	block=$(((wanted + alignment - 1) / alignment * alignment))
	eval "block_$classes=$block freed_$classes= next_$classes=0 end_$classes=0"
	classes=$((classes + 1))
	wanted=$((block + (block * growth_percent + 99) / 100))
done

# Sets $class and $block to the smallest class that holds $1 bytes.
find_class() {
	class=0 above=$((classes - 1))
	while [ "$class" -lt "$above" ]; do
		middle=$(((class + above) / 2))
		if [ $((block_$middle)) -lt "$1" ]; then class=$((middle + 1)); else above=$middle; fi
	done
	block=$((block_$class))
}

slab_alloc() {
	[ "$1" -le "$largest_block" ] || return 1
	find_class "$1"
	eval "freed=\$freed_$class"
	if [ -n "$freed" ]; then
		address=${freed%% *}
		eval "freed_$class=\${freed#* }"
		return
	fi
	address=$((next_$class))
	if [ $((address + block)) -gt $((end_$class)) ]; then
		address=$((heap + page_header))
		heap=$((heap + (page_header + block + page_size - 1) / page_size * page_size))
		eval "end_$class=$heap"
	fi
	eval "next_$class=$((address + block))"
}

slab_free() {
	find_class "$2"
	eval "freed_$class=\"$1 \$freed_$class\""
}
