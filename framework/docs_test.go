package framework_test

import (
	"os"
	"strings"
	"testing"
)

func TestTheGuideShowsTheTestedPlugin(t *testing.T) {
	read := func(path string) string {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return strings.ReplaceAll(string(data), "\r\n", "\n")
	}
	_, code, _ := strings.Cut(read("bank_test.go"), "\n)\n\n")
	if !strings.Contains(read("../docs/plugins.md"), "```go\n"+code+"```") {
		t.Error("docs/plugins.md does not show bank_test.go as it now is")
	}
}
