package simulator

import (
	"bufio"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"

	"golang.org/x/term"
)

// shell imitates a few commands. It starts no process, and reads nothing of this machine.
type shell struct {
	container
	console

	// readLine is set by the first command that runs.
	readLine func() (string, error)
	exited   bool
}

// run returns the exit code.
func (s *shell) run(words []string) int {
	if s.readLine == nil {
		s.open()
	}
	if len(words) == 0 {
		return 0
	}
	switch name, arguments := path.Base(words[0]), words[1:]; {
	case name == "true":
	case name == "false":
		return 1
	case name == "echo":
		fmt.Fprintln(s.stdout, strings.Join(arguments, " "))
	case name == "hostname":
		fmt.Fprintln(s.stdout, s.pod.Name)
	case name == "env":
		fmt.Fprintf(s.stdout, "HOSTNAME=%s\n", s.pod.Name)
		for _, variable := range s.Env {
			fmt.Fprintf(s.stdout, "%s=%s\n", variable.Name, variable.Value)
		}
	case name == "cat" && len(arguments) > 0:
		fmt.Fprintf(s.stderr, "cat: %s: a simulated container has no files\n", arguments[0])
		return 1
	case name == "cat":
		for line, err := s.readLine(); err == nil; line, err = s.readLine() {
			fmt.Fprintln(s.stdout, line)
		}
	case name == "exit":
		code, _ := strconv.ParseUint(strings.Join(arguments, ""), 10, 8) // none is success
		s.exited = true
		return int(code)
	case (name == "sh" || name == "bash") && len(arguments) > 1 && arguments[0] == "-c":
		return s.script(arguments[1])
	case name == "sh" || name == "bash":
		return s.session()
	default:
		fmt.Fprintf(s.stderr, "%s: not found; a simulated container has only cat, echo, env, exit, false, hostname, sh and true\n", words[0])
		return 127
	}
	return 0
}

// open gives a terminal the echo and the line editing that a kernel would.
func (s *shell) open() {
	if s.tty {
		screen := term.NewTerminal(struct {
			io.Reader
			io.Writer
		}{s.stdin, s.stdout}, "$ ")
		s.readLine, s.stdout, s.stderr = screen.ReadLine, screen, screen
		return
	}
	lines := bufio.NewScanner(s.stdin)
	s.readLine = func() (string, error) {
		if !lines.Scan() {
			return "", io.EOF
		}
		return lines.Text(), nil
	}
}

func (s *shell) session() (code int) {
	for !s.exited {
		line, err := s.readLine()
		if err != nil {
			break
		}
		code = s.script(line)
	}
	return code
}

// script knows no syntax but spaces, semicolons and line ends.
func (s *shell) script(text string) (code int) {
	for command := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ';' || r == '\n' }) {
		if words := strings.Fields(command); len(words) > 0 && !s.exited {
			code = s.run(words)
		}
	}
	return code
}
