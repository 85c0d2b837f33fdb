package model

// Config is the content of a config file. A nil section is one that the file
// does not have, which pruning leaves alone.
type Config struct {
	Plans    []Plan          `json:"plans,omitzero"`
	Accounts []AccountChange `json:"accounts,omitzero"`
}

// Normalize checks all that can be checked without the stored state. The error
// is [Problems].
func (c *Config) Normalize() error {
	var problems Problems
	plans, accounts := uniqueNames{}, uniqueNames{}
	for i := range c.Plans {
		problems.Add(Item("plans", i), c.Plans[i].Normalize())
		problems.Add(Item("plans", i)+".name", plans.add(c.Plans[i].Name))
	}
	for i := range c.Accounts {
		if err := CleanName(&c.Accounts[i].Name); err != nil {
			problems.Add(Item("accounts", i)+".name", err)
		} else if err := accounts.add(c.Accounts[i].Name); err != nil {
			problems.Add(Item("accounts", i)+".name", err)
		}
	}
	return problems.Err()
}
