# Joins the sources into one program.
for source in src/policy.sh src/serve.sh; do
	while IFS= read -r line; do printf '%s\n' "$line"; done <"$source"
done >cache
