package control

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func FuzzRequest(f *testing.F) {
	f.Add([]byte(`{"version":1,"op":"status"}` + "\n"))
	f.Add([]byte(`{"version":2,"op":"yield","session":"../x","newcomer":{"mode":"editor","on_conflict":"auto"},"new":[1]}` + "\n"))
	f.Add([]byte(`{"op":"stop","pad":"` + strings.Repeat("x", maxRequestSize) + `"}`))
	f.Fuzz(func(t *testing.T, input []byte) {
		request, err := readRequest(bytes.NewReader(input))
		if err != nil {
			return
		}
		line, _, _ := bytes.Cut(input, []byte("\n"))
		if len(line) > maxRequestSize || !json.Valid(line) || !slices.Contains([]Op{OpStatus, OpStop, OpYield}, request.Op) {
			t.Errorf("accepted %+v", request)
		}
		if strings.ContainsAny(string(request.Session), "/.") || request.Newcomer.CanAsk {
			t.Errorf("took %+v on trust", request)
		}
	})
}
