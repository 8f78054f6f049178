"""The components that ship with dys-framework. They load through entry points, like anyone's."""
