package launch

// ID returns the operating system's id of the process.
func (p *Process) ID() int { return p.cmd.Process.Pid }
