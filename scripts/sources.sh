# shellcheck shell=bash disable=SC2034
# The files that `lint` and `format` work on. Sourced from the top of the checkout.
mapfile -t c_and_cpp < <(find include src tests bench -name '*.[ch]' -o -name '*.cpp')
python_folders=(tests bench)
shell_scripts=(.ci/run scripts/{check-includes,demo,fetch-foreign,format,install-conda,install-packages,lint,package,prove,prove-step,sources.sh} packaging/proclens.bash src/machine/remote/bootstrap.sh tests/recordings/v1/record)
PATH=$PWD/node_modules/.bin:$PATH
