# Reads one request a line, and prints those that have to go on to the origin.

slots=40
# $kept lists the pages in the slots, and $contents is the text that expands to it.
used=0 kept= contents=' '

# When the cache is full a random page makes way, so no two runs are alike.
luck=$(($$ * $$ % 2147483646 + 1))

while read -r page; do
	name_page "$page"
	case $kept in *" $key "*) continue ;; esac
	echo "$page"
	is_kept "$page" || continue
	if [ "$used" -lt "$slots" ]; then
		slot=$used contents="$contents\$slot_$used " used=$((used + 1))
	else
		luck=$((luck * 48271 % 2147483647))
		slot=$((luck % slots))
	fi
	eval "slot_$slot=\$key"
	eval "kept=\"$contents\""
done
