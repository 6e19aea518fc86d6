package config

import (
	"strings"
	"testing"
	"time"

	"claude-leash/lifecycle"
)

func TestSizesAreReadAsPeopleWriteThem(t *testing.T) {
	const mb, gb = 1 << 20, 1 << 30
	for value, want := range map[string]lifecycle.Amount{
		"2G": {Bytes: 2 * gb}, "2 GB": {Bytes: 2 * gb}, "2  gb": {Bytes: 2 * gb}, "512MiB": {Bytes: 512 * mb}, "1.5g": {Bytes: 1536 * mb},
		"300MB": {Bytes: 300 * mb}, "10%": {Percent: 10}, "2.5 %": {Percent: 2.5}, "OFF": {}, "0": {}, "0%": {},
	} {
		got := lifecycle.Amount{Bytes: 1}
		if err := amount("size", "off", &got).set(value); err != nil || got != want {
			t.Errorf("%q: got %+v, %v; want %+v", value, got, err, want)
		}
	}
	for value, expected := range map[string]string{
		"512": "KB, MB, GB or TB", "1e9": "GB", "-1GB": "GB", "GB": "GB", "2 gigs": "GB", "1,5G": "GB", "1e30GB": "GB", "nan gb": "GB", "": "GB",
		"101%": "100%", "-1%": "100%", "nan%": "100%", "%": "100%",
	} {
		got := lifecycle.Amount{Bytes: 1}
		if err := amount("size", "off", &got).set(value); err == nil || !strings.Contains(err.Error(), expected) || got.Bytes != 1 {
			t.Errorf("%q: got %+v, %v; want an error with %q", value, got, err, expected)
		}
	}
}

func TestADurationMayBeInDays(t *testing.T) {
	for value, want := range map[string]time.Duration{"2d": 48 * time.Hour, "1d12h": 36 * time.Hour, "1.5D": 36 * time.Hour, "500ms": time.Second / 2} {
		var got time.Duration
		if err := duration("span", "off", &got).set(value); err != nil || got != want {
			t.Errorf("%q: got %v, %v; want %v", value, got, err, want)
		}
	}
}
