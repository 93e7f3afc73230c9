// Package layout tests the rules of the source tree that the linter cannot check: which package owns each table and
// each kind of Redis key, and what the order worker links.
package layout
