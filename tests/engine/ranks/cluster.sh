#!/bin/bash
# cluster.sh SCRIPT: runs SCRIPT on the head of a private network with two more hosts, "one" and
# "two", which the file "hosts" lists. Each host has its own name, boot id, network and CPU. They
# share the files, and nothing reaches the real network or outlives the script.
set -euo pipefail

if [[ $$ != 1 ]]; then
  exec unshare --map-root-user --net --uts --pid --fork --kill-child --mount-proc bash "$0" "$@"
fi

hostname head
ip link set lo up
ip link add switch type bridge
ip address add 192.0.2.100/24 dev switch
ip link set switch up
mount -t tmpfs none /dev/shm
mapfile -t cpus < <(grep -Po 'Cpus_allowed_list:\s*\K.*' /proc/self/status | tr , '\n' |
  while IFS=- read -r first last; do seq "$first" "${last:-$first}"; done)

number=0
for host in one two; do
  number=$((number + 1))
  address=192.0.2.$number
  unshare --net --uts --mount sleep infinity &
  holder=$!
  while [[ $(<"/proc/$holder/comm") != sleep ]]; do
    [[ -e /proc/$holder ]]
    sleep 0.01
  done
  echo "taskset -c ${cpus[number % ${#cpus[@]}]} nsenter -t $holder -n -u -m --wd=$PWD" >"enter-$address"
  echo "$host" >"boot-$host"
  ip link add "$host" master switch up type veth peer name eth0 netns "$holder"
  $(<"enter-$address") sh -ec "
    hostname $host
    mount --bind boot-$host /proc/sys/kernel/random/boot_id
    ip link set lo up
    ip address add $address/24 dev eth0
    ip link set eth0 up"
  echo "$address slots=1" >>hosts
done

# Stands in for ssh, which passes on no environment.
cat >remote-shell <<END
#!/bin/bash
host=\$1
shift
exec \$(<"$PWD/enter-\$host") env -i PATH="$PATH" HOME="$PWD" TMPDIR="$PWD/tmp" TEST_MARK="$PWD" \\
  FAULT="\${FAULT-}" sh -c "\$*"
END
chmod +x remote-shell
export OMPI_MCA_plm_rsh_agent=$PWD/remote-shell

# Not by exec: this shell adopts and reaps the orphans.
bash "$1" || exit
