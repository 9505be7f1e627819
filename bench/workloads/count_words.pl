# Counts the words of Perl's own library, and which word follows which.
use strict;
use warnings;
use Config;
use File::Find;

my (@paths, %followers);
find({ wanted => sub { push @paths, $_ if /\.pm$/ }, no_chdir => 1 }, "$Config{privlib}/");
for my $path (sort @paths) {
    open my $file, '<', $path or die "$path: $!";
    while (my $line = <$file>) {
        my @words = map { lc } $line =~ /(\w+)/g;
        $followers{ $words[ $_ - 1 ] }{ $words[$_] }++ for 1 .. $#words;
    }
}
print scalar(keys %followers), "\n";
