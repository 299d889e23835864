package io.flinklake.architecture.sample.misc;

interface Unlisted {}
