package model

// SetupProgress records which steps towards its first check an installation has completed.
type SetupProgress struct {
	HasPlan    bool
	HasAccount bool
	HasKey     bool
	HasUsage   bool
}
