package script

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	lua "github.com/yuin/gopher-lua"
)

func toLua(state *lua.LState, value any) lua.LValue {
	switch value := value.(type) {
	case bool:
		return lua.LBool(value)
	case string:
		return lua.LString(value)
	case int64:
		return lua.LNumber(value)
	case float64:
		return lua.LNumber(value)
	case []any:
		table := state.CreateTable(len(value), 0)
		for _, item := range value {
			table.Append(toLua(state, item))
		}
		return table
	case map[string]any:
		// Sorted, so that pairs gives one order, and a rendering one hash.
		table := state.CreateTable(0, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			table.RawSetString(key, toLua(state, value[key]))
		}
		return table
	}
	return lua.LNil
}

func fromLua(value lua.LValue, depth int) (any, error) {
	const deepest = 100
	switch value := value.(type) {
	case *lua.LNilType:
		return nil, nil
	case lua.LBool:
		return bool(value), nil
	case lua.LString:
		return string(value), nil
	case lua.LNumber:
		if whole := int64(value); lua.LNumber(whole) == value {
			return whole, nil
		}
		return float64(value), nil
	case *lua.LTable:
		if depth > deepest {
			return nil, errors.New("its result holds itself, or is nested too deeply")
		}
		var list []any
		fields := map[string]any{}
		for key, item := value.Next(lua.LNil); key != lua.LNil; key, item = value.Next(key) {
			converted, err := fromLua(item, depth+1)
			if err != nil {
				return nil, err
			}
			if name, named := key.(lua.LString); named {
				fields[string(name)] = converted
			} else if list = append(list, converted); key != lua.LNumber(len(list)) {
				return nil, errors.New("its result has a list with a gap, or a key that is no string")
			}
		}
		if list == nil {
			return fields, nil
		} else if len(fields) > 0 {
			return nil, errors.New("its result has a table that is both a list and a map")
		}
		return list, nil
	}
	return nil, fmt.Errorf("its result holds a %s", value.Type())
}
