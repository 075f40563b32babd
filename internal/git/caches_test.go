package git

import (
	"os"
	"testing"
	"time"

	"github.com/hone/hone/internal/testkit/gittest"
	"github.com/hone/hone/internal/text/sha"
)

func TestFindCachesKnowsBuildOutputFromOtherFolders(t *testing.T) {
	t.Parallel()
	f := over(t, gittest.New(t, map[string]string{".gitignore": "target/\nout/\nanswers/\nnode_modules/\n.*_cache/\n.venv/\n", "src/a.py": ""}), TreeSpec{})
	for _, file := range []string{
		"target/x", "out/release/CMakeCache.txt", "out/log", "answers/x", "node_modules/a/CACHEDIR.TAG", "src/__pycache__/a.pyc",
		".pytest_cache/CACHEDIR.TAG", ".venv/CACHEDIR.TAG", ".venv/pyvenv.cfg", "unignored/CACHEDIR.TAG",
	} {
		f.work.Write(file, "")
	}
	found, err := f.tree.FindCaches(t.Context(), false)
	check(t, err)
	equal(t, found, []string{Bytecode, "out/release", "target"})
	found, err = f.tree.FindCaches(t.Context(), true)
	check(t, err)
	equal(t, found, []string{Bytecode, "answers", "out", "target"})
}

func TestCachesGoWhenTheirToolMayMissTheChange(t *testing.T) {
	t.Parallel()
	for change, want := range map[string][]string{
		"echo 2 > a.c":                {"cargo", "cmake", "make", "named"},
		"echo 2 > a.h":                {"cargo", "cmake", "named"},
		"echo 2 > Makefile":           {"cargo", "cmake", "named"},
		"echo 2 > CMakeLists.txt":     {"cargo", "named"},
		"rm a.c":                      {"cargo", "named"},
		"rm a.c; ln -s Makefile a.c ": {"named"},
	} {
		t.Run(change, func(t *testing.T) {
			t.Parallel()
			user := gittest.New(t, map[string]string{"a.c": "", "a.h": "", "Makefile": "", "CMakeLists.txt": ""})
			f := over(t, user, TreeSpec{Cache: []string{"named"}})
			user.Sh(change)
			f.tree.KeepCaches([]string{"cargo", "cmake", "make"})
			f.sh("mkdir cargo cmake make named other; touch cargo/CACHEDIR.TAG cmake/CMakeCache.txt")
			f.checkout(sha.Commit(user.Commit("Change", nil)))
			var kept []string
			for _, folder := range []string{"cargo", "cmake", "make", "named", "other"} {
				if isFolder(f.work.Path(folder)) {
					kept = append(kept, folder)
				}
			}
			equal(t, kept, want)
		})
	}
}

func TestCacheOfAKilledBuildGoes(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for _, killed := range []bool{false, true} {
		f.work.Write("build/a.o", "")
		f.tree.KeepCaches([]string{"build"})
		check(t, f.tree.SetBusy(killed))
		f.reopen()
		f.tree.KeepCaches([]string{"build"})
		f.checkout(f.base)
		equal(t, exists(f.work.Path("build/a.o")), !killed)
	}
}

func TestChangedSourceIsAWholeSecondNewerThanTheBuildAndNotInTheFuture(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	other := f.user.Commit("Change", map[string]string{"src/main.py": "a = 2\n"})
	f.tree.KeepCaches([]string{"build"})
	for _, change := range []func(){
		func() { f.checkout(sha.Commit(other)) },
		func() { check(t, f.tree.Overwrite(t.Context(), []string{"src/main.py"}, "wreck\n")) },
		func() { f.checkout(sha.Commit(other)) },
	} {
		f.work.Write("build/deep/out", "")
		change()
		source, err := os.Stat(f.work.Path("src/main.py"))
		check(t, err)
		built, err := os.Stat(f.work.Path("build/deep/out"))
		check(t, err)
		if source.ModTime().Unix() <= built.ModTime().Unix() || source.ModTime().After(time.Now()) {
			t.Fatalf("the source is dated %v, and the build %v", source.ModTime(), built.ModTime())
		}
	}
	equal(t, f.work.Read("src/main.py"), "a = 2\n")
}

func TestBytecodeStaysOnlyForUnchangedSources(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	want := f.files()
	want["src/main.py"], want["src/__pycache__/main_test.cpython-312.pyc"] = "a = 2\n", ""
	f.tree.KeepCaches([]string{Bytecode})
	for _, file := range []string{"main.cpython-312.pyc", "main.cpython-312-pytest-8.1.pyc", "main_test.cpython-312.pyc", "answer.json"} {
		f.work.Write("src/__pycache__/"+file, "")
	}
	f.work.Write("gone/__pycache__/a.cpython-312.pyc", "")
	f.checkout(sha.Commit(f.user.Commit("Change", map[string]string{"src/main.py": "a = 2\n"})))
	equal(t, f.files(), want)
}
