package setup

// Protection says whether a host starts claude through the leash.
type Protection string

// The values are those of status --json.
const (
	Protected   Protection = "protected"
	Unprotected Protection = "unprotected"
	Unknown     Protection = "unknown" // the leash cannot read this host's setting
)

// Host is a program of this account that starts claude.
type Host struct {
	Name       string     `json:"name"`
	Protection Protection `json:"protection"`
	Detail     string     `json:"detail"`
	Advice     string     `json:"advice,omitempty"` // what protects it, or mends an earlier setup
	// Manual is set where setup cannot do it for the user.
	Manual bool `json:"manual,omitempty"`
}
