# An emulator, for the tests that must give the same bits on arm64.
if ! command -v qemu-aarch64 >/dev/null; then
	apt_install qemu-user
fi
