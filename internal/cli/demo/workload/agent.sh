# Stands in for a coding agent, with the edits that are prepared in edits.txt:
# ATTEMPT PHASE|OLD|NEW|WHY. Like any agent it only proposes, and hone decides.
set -e

replace() {
	while IFS= read -r line; do
		case $line in *"$1"*) line=${line%%"$1"*}$2${line#*"$1"} ;; esac
		printf '%s\n' "$line"
	done
}

while IFS='|' read -r when old new why; do
	[ "$when" = "$HONE_ITERATION $HONE_PHASE" ] || continue
	edited=$(replace "$old" "$new" <src/policy.sh)
	printf '%s\n' "$edited" >src/policy.sh
	echo "Hypothesis: $why"
done <edits.txt
