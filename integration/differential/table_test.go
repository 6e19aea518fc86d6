package differential

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"claude-leash/integration/rig"
)

func TestEachRowThatRestoresStateHasAScript(t *testing.T) {
	t.Parallel()
	scripts, err := os.ReadFile("choices_test.go")
	rig.Check(t, err)
	// Every script has the first, and every editor's the second. The third only qualifies --resume-session-at.
	used := string(scripts) + `"initialize" "--permission-mode" "--resume-drops-turn"`

	table, err := parser.ParseFile(token.NewFileSet(), filepath.Join(rig.ModuleRoot(t), "internal", "claude", "table", "table.go"), nil, 0)
	rig.Check(t, err)
	checked := 0
	for node := range ast.Preorder(table) {
		clause, isClause := node.(*ast.CaseClause)
		if !isClause || !restores(clause) {
			continue
		}
		for _, literal := range clause.List {
			checked++
			name := strings.Trim(types.ExprString(literal), `"`)
			if !regexp.MustCompile(`"` + regexp.QuoteMeta(name) + `[" ]`).MatchString(used) {
				t.Errorf("no script in choices_test.go uses %s", name)
			}
		}
	}
	if checked == 0 {
		t.Error("the table has no rows that restore state")
	}
}

// restores reports whether a case of the table has the action Update or Replay.
func restores(clause *ast.CaseClause) bool {
	for node := range ast.Preorder(clause) {
		if name, isName := node.(*ast.Ident); isName && (name.Name == "Update" || name.Name == "Replay") {
			return true
		}
	}
	return false
}
