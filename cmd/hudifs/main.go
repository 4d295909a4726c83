// Command hudifs mounts a lake of Apache Hudi tables as directories, and
// creates, changes and maintains its tables.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"hudifs/engine/parallel"
)

const (
	exitFailed = 1
	exitUsage  = 2
)

func main() {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	// Listening for a hangup would undo nohup.
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	// The first signal asks for an orderly end, and a second one kills.
	context.AfterFunc(ctx, stop)

	command := newRootCommand()
	if isCalledByMount(os.Args) {
		command = newHelperCommand()
	}
	os.Exit(execute(ctx, command))
}

// execute runs the command line and returns the exit code.
func execute(ctx context.Context, root *cobra.Command) int {
	// Cobra checks the command's name, flags and arguments before it runs this.
	parsed := false
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		err := command.ValidateRequiredFlags()
		parsed = err == nil
		return err
	}
	root.SilenceErrors, root.SilenceUsage = true, true
	limitMemory(0)
	defer time.AfterFunc(briefCommand, preferHugePages).Stop()
	parallel.AddSpareThreads()

	command := root
	err := profiled(func() (err error) {
		command, err = root.ExecuteContextC(ctx)
		return err
	})
	switch {
	case err == nil:
		return 0
	case !parsed || errors.As(err, new(usageError)):
		root.PrintErrf("hudifs: %v\nRun '%s --help' for usage.\n", err, command.CommandPath())
		return exitUsage
	case errors.Is(err, context.Canceled):
		root.PrintErrln("hudifs: interrupted")
	default:
		root.PrintErrln("hudifs:", err)
	}
	return exitFailed
}

// usageError is a mistake on the command line that parsing could not see.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }
