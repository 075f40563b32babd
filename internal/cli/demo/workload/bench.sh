# Replays 1,500 writes to a cache of 1,000 keys, and prints how large the heap grew.
set -e
. ./slab.sh

# Sets $roll to a number below $1. The sequence is the same on every run.
state=1
roll() {
	state=$((state * 48271 % 2147483647))
	roll=$((state % $1))
}

writes=0 stored=0
while [ "$writes" -lt 1500 ]; do
	roll 100
	if [ "$roll" -lt 50 ]; then
		roll 90 && size=$((70 + roll)) # a session token
	elif [ "$roll" -lt 90 ]; then
		roll 900 && size=$((300 + roll)) # a database row
	else
		roll 3500 && size=$((2100 + roll)) # a rendered page
	fi
	roll 1000 && key=$roll
	eval "old_size=\${size_$key:-0}"
	[ "$old_size" -eq 0 ] || slab_free $((address_$key)) "$old_size"
	slab_alloc "$size"
	eval "address_$key=$address size_$key=$size"
	writes=$((writes + 1)) stored=$((stored + size - old_size))
done

echo "stored: $stored bytes"
echo "heap: $heap bytes"
