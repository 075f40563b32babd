package agent

import (
	"context"

	acp "github.com/coder/acp-go-sdk"
)

// unoffered answers the requests for which hone announces no capability. The
// agent uses its own files and terminals, inside its own sandbox.
type unoffered struct{}

var errUnoffered = &acp.RequestError{Code: -32601, Message: "Method not found"}

func (unoffered) CompleteElicitation(context.Context, acp.CompleteElicitationNotification) error {
	return nil
}

func (unoffered) CreateElicitation(context.Context, acp.CreateElicitationRequest) (acp.CreateElicitationResponse, error) {
	return acp.CreateElicitationResponse{}, errUnoffered
}

func (unoffered) ReadTextFile(context.Context, acp.ReadTextFileRequest) (acp.ReadTextFileResponse, error) {
	return acp.ReadTextFileResponse{}, errUnoffered
}

func (unoffered) WriteTextFile(context.Context, acp.WriteTextFileRequest) (acp.WriteTextFileResponse, error) {
	return acp.WriteTextFileResponse{}, errUnoffered
}

func (unoffered) CreateTerminal(context.Context, acp.CreateTerminalRequest) (acp.CreateTerminalResponse, error) {
	return acp.CreateTerminalResponse{}, errUnoffered
}

func (unoffered) KillTerminal(context.Context, acp.KillTerminalRequest) (acp.KillTerminalResponse, error) {
	return acp.KillTerminalResponse{}, errUnoffered
}

func (unoffered) TerminalOutput(context.Context, acp.TerminalOutputRequest) (acp.TerminalOutputResponse, error) {
	return acp.TerminalOutputResponse{}, errUnoffered
}

func (unoffered) ReleaseTerminal(context.Context, acp.ReleaseTerminalRequest) (acp.ReleaseTerminalResponse, error) {
	return acp.ReleaseTerminalResponse{}, errUnoffered
}

func (unoffered) WaitForTerminalExit(context.Context, acp.WaitForTerminalExitRequest) (acp.WaitForTerminalExitResponse, error) {
	return acp.WaitForTerminalExitResponse{}, errUnoffered
}
