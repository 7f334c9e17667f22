//go:build !linux

package service

import "context"

func reader(context.Context, string) (mayRead func(path string) bool, ok bool) { return nil, false }
