package rig

// NewMockAPI starts a mock API for a program that lays out its own sandbox.
func NewMockAPI(t T) *MockAPI {
	api := startMockAPI(t)
	t.Cleanup(api.close)
	return api
}

// SystemTools returns a folder for PATH that has the system's programs, but never a claude.
func SystemTools(t T) string { return need(t, systemTools) }
