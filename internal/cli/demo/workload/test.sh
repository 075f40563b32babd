# What the shop relies on, whatever the cache keeps.
set -f

fail() {
	echo "FAIL: $*" >&2
	exit 1
}

# Prints how many of the given requests reach the origin.
misses() {
	set -- $(printf '%s\n' "$@" | sh cache)
	echo $#
}

[ "$(misses /product/1 /product/2 /image/1 /search/1)" -eq 4 ] || fail "a page was served that had never been fetched"
[ "$(misses /product/1 /product/1)" -eq 1 ] || fail "a product's page was fetched twice in a row"
[ "$(misses /product/1 '/product/1?colour=red')" -eq 2 ] || fail "a product was shown in the wrong colour"
[ "$(misses /account/1 /account/1)" -eq 2 ] || fail "a customer's own page was served from the shared cache"

pages= count=0
while [ "$count" -lt 200 ]; do pages="$pages /product/$count" count=$((count + 1)); done
[ "$(misses $pages $pages)" -ge 360 ] || fail "the cache holds more than its 40 pages"
echo ok
