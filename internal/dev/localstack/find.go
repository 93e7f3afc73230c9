package localstack

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// serverDirs are where packages put servers without adding them to PATH.
// scripts/setup.sh looks in the same places.
var serverDirs = []string{
	"/usr/sbin", "/usr/local/sbin", "/usr/libexec",
	"/opt/homebrew/bin", "/usr/local/bin", "/home/linuxbrew/.linuxbrew/bin",
	"/opt/homebrew/opt/mysql@8.4/bin", "/usr/local/opt/mysql@8.4/bin",
}

// findServer returns the program that the variable names, or else the first of names that is installed.
func findServer(variable string, names ...string) (string, error) {
	if chosen := os.Getenv(variable); chosen != "" {
		path, err := exec.LookPath(chosen)
		if err != nil {
			return "", fmt.Errorf("%s: %w", variable, err)
		}
		return filepath.Abs(path)
	}
	path, err := FindProgram(names...)
	if err != nil {
		return "", fmt.Errorf("%w, or set %s to its path", err, variable)
	}
	return path, nil
}

// FindProgram looks for any of names on PATH, in the usual server folders,
// and in the .tools folder that scripts/setup.sh fills.
func FindProgram(names ...string) (string, error) {
	dirs := append(filepath.SplitList(os.Getenv("PATH")), serverDirs...)
	for _, dir := range append(dirs, toolDirs()...) {
		for _, name := range names {
			if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(path) {
				return path, nil
			}
		}
	}
	return "", fmt.Errorf("%s is not installed: run `make setup`", strings.Join(names, " or "))
}

// toolDirs are the .tools/*/bin folders of the project around the working
// directory, and of the project whose bin folder holds this program.
func toolDirs() []string {
	var roots, dirs []string
	if root, err := ProjectRoot(); err == nil {
		roots = append(roots, root)
	}
	if self, err := os.Executable(); err == nil && filepath.Base(filepath.Dir(self)) == "bin" {
		roots = append(roots, filepath.Dir(filepath.Dir(self)))
	}
	for _, root := range roots {
		tools, _ := os.ReadDir(filepath.Join(root, ".tools")) // The folder may well be missing.
		for _, tool := range tools {
			dirs = append(dirs, filepath.Join(root, ".tools", tool.Name(), "bin"))
		}
	}
	return dirs
}

// ProjectRoot is the nearest folder with a go.mod, from the working directory upwards.
func ProjectRoot() (string, error) {
	start, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for dir := start; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
		if dir == filepath.Dir(dir) {
			return "", fmt.Errorf("no go.mod in or above %s", start)
		}
	}
}
