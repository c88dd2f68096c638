# The tests of price.sh, which report in TAP.
. ./price.sh
count=0 status=0

expect() {
	count=$((count + 1))
	if [ "$(discounted "$1" "$2")" != "$3" ]; then
		printf 'not '
		status=1
	fi
	echo "ok $count - $1 less $2% is $3"
}

expect 100 10 90
expect 50 10 45
echo "1..$count"
exit $status
