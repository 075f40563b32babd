package shim

import "syscall"

// macOS has no subreaper, so the shim reaches the command's process group and no further.

const maxRSSUnit = 1

func keepDescriptorsPrivate() { closeOnExecOneByOne() }

func becomeReaper() {}

func children() []int { return nil }

func pinThread(int) (unpin func(), err error) { return nil, syscall.ENOTSUP }
