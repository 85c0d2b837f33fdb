package testenv

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"
)

// StartServerless starts a proxy in front of Redis that rejects scripts without keys,
// as ElastiCache Serverless does.
func StartServerless(tb testing.TB, redis *Redis) *Proxy {
	tb.Helper()
	// Redis itself sends the error, which keeps the replies in order.
	rejection := []string{"EVAL", "return redis.error_reply('ERR scripts without keys are not supported')", "0"}
	return startProxy(tb, "redis.sock", redis.Socket(), func(server io.Writer, client io.Reader) {
		for commands := bufio.NewReader(client); ; {
			command, err := readCommand(commands)
			if err != nil {
				return
			}
			if strings.HasPrefix(strings.ToUpper(command[0]), "EVAL") && command[2] == "0" {
				command = rejection
			}
			if _, err := server.Write(encodeCommand(command)); err != nil {
				return
			}
		}
	})
}

func readCommand(from *bufio.Reader) ([]string, error) {
	var count int
	if _, err := fmt.Fscanf(from, "*%d\n", &count); err != nil {
		return nil, err
	}
	command := make([]string, count)
	for i := range command {
		var size int
		if _, err := fmt.Fscanf(from, "$%d\n", &size); err != nil {
			return nil, err
		}
		argument := make([]byte, size+len("\r\n"))
		if _, err := io.ReadFull(from, argument); err != nil {
			return nil, err
		}
		command[i] = string(argument[:size])
	}
	return command, nil
}

func encodeCommand(command []string) []byte {
	encoded := fmt.Appendf(nil, "*%d\r\n", len(command))
	for _, argument := range command {
		encoded = fmt.Appendf(encoded, "$%d\r\n%s\r\n", len(argument), argument)
	}
	return encoded
}
