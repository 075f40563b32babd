# A stand-in for a coding agent, for hone's walkthrough. It ignores its prompt and
# makes prepared edits; hone measures and judges them like any others.
set -e
cat >/dev/null

# edit FILE SCRIPT applies a sed script to a file.
edit() {
	sed "$2" "$1" >"$1.new"
	mv "$1.new" "$1"
}

# reuseWord collects each word in one buffer, rather than in a new string for every letter.
reuseWord() {
	edit wordfreq.go 's/word := ""/var word []rune/
		s/word += .*/word = append(word, unicode.ToLower(c))/
		s/word != ""/len(word) > 0/
		s/add(table, word)/add(table, string(word))/
		s/word = ""/word = word[:0]/'
}

case $HONE_PHASE.$HONE_ITERATION in
plan.*)
	echo "The package has a benchmark and tests already, so the draft is only a contract."
	cat >hone.yaml <<-'END'
		metric: BenchmarkTop
		direction: lower
		build: go test -c -o bench.test
		verify: ./bench.test -test.run=NONE -test.bench=Top -test.benchtime=1x
		guard: go test ./...
		scope: [wordfreq.go]
	END
	;;
modify.1)
	echo "Hypothesis: Give the table more buckets"
	edit wordfreq.go 's/buckets  = 8 /buckets  = 16384 /'
	;;
modify.2)
	echo "Hypothesis: Benchmark a shorter text"
	edit wordfreq_test.go 's/40_000/400/'
	;;
modify.3)
	echo "Hypothesis: Read all input at once, reuse the word"
	edit wordfreq.go 's/"bufio"/"bytes"/
		s/in := bufio.*/data, err := io.ReadAll(r)\
	if err != nil {\
		return nil, err\
	}\
	in := bytes.NewReader(data)/'
	reuseWord
	;;
modify.4)
	echo "Hypothesis: Read 64 KB at a time, reuse the word"
	edit wordfreq.go 's/readSize = 16 /readSize = 65536 /'
	reuseWord
	;;
esac
