# Sends about 600 requests through the cache, and counts those that reach the origin.
# The cache runs as a process of its own, so it cannot touch the count.
set -e

# Sets $roll to a number below $1. Both sides of a pair get the same HONE_SEED, and so the same traffic.
state=$((${HONE_SEED:-0} % 2147483646 + 1))
roll() {
	state=$((state * 48271 % 2147483647))
	roll=$((state % $1))
}

traffic() {
	round=0
	while [ "$round" -lt 14 ]; do
		round=$((round + 1))
		# Each of these is seldom asked for twice.
		for kind in search compare filter archive print export route link map quote feed preview; do
			roll 10000 && echo "/$kind/$roll"
		done
		for _ in 1 2 3 4 5 6 7 8 9 10; do
			roll 20 && echo "/image/$roll"
			roll 30 && echo "/product/$roll"
			roll 30 && echo "/product/$roll?from=advert$state"
		done
		echo /account/1
	done
}

missed=$(traffic | sh cache)
set -f
set -- $missed
echo "misses: $#"
