package yamlconf

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func read(text string) (string, error) {
	doc, report, err := Parse("f", []byte(text), func(name string) (string, bool) {
		value, ok := map[string]string{"N": "12", "YES": "true", "MAP": "{a: 1}", "NESTED": "${N}"}[name]
		return value, ok
	})
	if err != nil {
		return "", err
	}
	var value any
	doc.Decode(&value, nil, report)
	if err := report.Err(); err != nil {
		return "", err
	}
	out, err := json.Marshal(value)
	return string(out), err
}

func TestUntypedValues(t *testing.T) {
	for text, want := range map[string]string{
		"[0x1100001031aad4f, 18_446_744_073_709_551_615]":          `[76561198012345679,18446744073709551615]`,
		"[1, 1.5, .5, +2, 010, 0x10, 1_000, 9007199254740993]":     `[1,1.5,0.5,2,10,16,1000,9007199254740993]`,
		"[True, no, ~, 2026-01-02, '1', 3s]":                       `[true,"no",null,"2026-01-02","1","3s"]`,
		"{a: 1,2: 3, '4', b:c, 'd:5'}":                             `{"2":3,"4":null,"a":1,"b:c":null,"d:5":null}`,
		"{1: a, true: b}":                                          `{"1":"a","true":"b"}`,
		"- ${N}\n- '${N}'\n- ${YES}\n- ${MAP}\n- ${NESTED}":        `[12,"12",true,"{a: 1}","${N}"]`,
		"- $${N}\n- $N $$\n- ${N}s":                                `["${N}","$N $$","12s"]`,
		"[&a {x: 1, y: 1}, &b {y: 2, z: 2}, {x: 3, <<: [*a, *b]}]": `[{"x":1,"y":1},{"y":2,"z":2},{"x":3,"y":1,"z":2}]`,
	} {
		if got, err := read(text); got != want {
			t.Errorf("%s\ngave %s, %v", text, got, err)
		}
	}
}

func TestErrorsNameTheLineAndCause(t *testing.T) {
	bomb := "a0: &a0 [" + strings.Repeat("x", 1000) + "]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for text, want := range map[string]string{
		"a: 1\nb:\n  c: 1\n  d: 2\n e: 3\nf: 1\n": "f:5: invalid YAML",
		"a: 1\nb: [1, 2\nc: 3\nd: 4\n":            "f:2: invalid YAML",
		"a:\n\tb: 1\n":                            "f:2: invalid YAML: found character that cannot start any token (indent with spaces",
		"a: 1\nb: {c: ${N}}\n":                    `f:2: invalid YAML: did not find expected ',' or '}' (inside { }`,
		"a: 1\nb: *c\nd: 1\n":                     "f:2: invalid YAML: an alias",
		"a: 1\nb: caf\xe9 x\nd: 1\n":              "f:2: invalid YAML: invalid trailing UTF-8 octet (save",
		"a: 1\n---\nb: 2\n":                       "f:3: a second YAML document",
		"a:\u00a01\nb: 2\n":                       "no-break space",
		"```yaml\na: 1\n```\n":                    "Markdown fence",
		"a: {gem: 1,000}":                         `f:1: a: a comma ends the value of "gem"`,
		"a: {gem:100}":                            `f:1: a: write a colon and a space after the key "gem"`,
		"a: .nan":                                 "f:1: a: must be a finite number",
		"a: ${N:-1}":                              "f:1: a: ${ must start a variable",
		"a: {<<: 1}":                              "<< needs a mapping",
		"[1]: 2":                                  "a key must be plain text",
		"a: &a [*a]":                              "an anchor contains itself",
		"a: &a {<<: *a}":                          "an anchor contains itself",
		bomb:                                      "limit of 16 MiB",
		strings.Repeat("#", MaxBytes+1):           "larger than the limit",
		strings.Repeat("a: 1\n", 500):             "and more problems after these 100",
	} {
		if _, err := read(text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.80q\ngave %.300v\nwant %s", text, err, want)
		}
	}
}
